package org.apache.pig.backend.hadoop.executionengine.mapReduceLayer;

import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;

public abstract class PigFileInputFormat<K, V> extends FileInputFormat<K, V> {}
