package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;

public final class NullWritable implements WritableComparable<NullWritable> {
    private static final NullWritable INSTANCE = new NullWritable();

    private NullWritable() {}

    public static NullWritable get() {
        return INSTANCE;
    }

    @Override
    public void write(DataOutput out) {}

    @Override
    public void readFields(DataInput in) {}

    @Override
    public int compareTo(NullWritable other) {
        return 0;
    }
}
