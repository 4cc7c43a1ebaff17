package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

public class BytesWritable extends BinaryComparable implements WritableComparable<BinaryComparable> {
    private final Text content = new Text();

    public BytesWritable() {}

    public BytesWritable(byte[] bytes) {
        content.set(bytes);
    }

    public void set(byte[] bytes, int start, int count) {
        content.set(bytes, start, count);
    }

    @Override
    public byte[] getBytes() {
        return content.getBytes();
    }

    @Override
    public int getLength() {
        return content.getLength();
    }

    @Override
    public void write(DataOutput out) throws IOException {
        content.write(out);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
        content.readFields(in);
    }
}
