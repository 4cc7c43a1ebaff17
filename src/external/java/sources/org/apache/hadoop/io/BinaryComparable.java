package org.apache.hadoop.io;

import java.util.Arrays;
import org.apache.pig.data.DataByteArray;

public abstract class BinaryComparable implements Comparable<BinaryComparable> {
    public abstract int getLength();

    /** Only the first {@link #getLength} bytes count. */
    public abstract byte[] getBytes();

    public byte[] copyBytes() {
        return Arrays.copyOf(getBytes(), getLength());
    }

    @Override
    public int compareTo(BinaryComparable other) {
        return DataByteArray.compare(copyBytes(), other.copyBytes());
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof BinaryComparable && compareTo((BinaryComparable) other) == 0;
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(copyBytes());
    }
}
