package org.apache.pig.bzip2r;

import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigTextInputFormat;

public class Bzip2TextInputFormat extends PigTextInputFormat {}
