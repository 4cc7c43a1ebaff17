package org.apache.pig.backend.hadoop.executionengine.mapReduceLayer;

import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

public class PigTextInputFormat extends TextInputFormat {}
