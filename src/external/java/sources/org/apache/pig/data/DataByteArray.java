package org.apache.pig.data;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

@SuppressWarnings("rawtypes")
public class DataByteArray implements Comparable, Serializable {
    private static final long serialVersionUID = 1;
    private byte[] bytes;

    public DataByteArray() {
        this(new byte[0]);
    }

    public DataByteArray(byte[] bytes) {
        this.bytes = bytes;
    }

    public DataByteArray(byte[] bytes, int start, int end) {
        this(Arrays.copyOfRange(bytes, start, end));
    }

    public DataByteArray(String text) {
        this(text.getBytes(StandardCharsets.UTF_8));
    }

    public DataByteArray(DataByteArray first, DataByteArray second) {
        this(first.bytes);
        append(second);
    }

    public int size() {
        return bytes.length;
    }

    public byte[] get() {
        return bytes;
    }

    public void set(byte[] bytes) {
        this.bytes = bytes;
    }

    public void set(String text) {
        bytes = text.getBytes(StandardCharsets.UTF_8);
    }

    public DataByteArray append(DataByteArray more) {
        return more == null ? this : append(more.bytes);
    }

    public DataByteArray append(String more) {
        return append(new DataByteArray(more));
    }

    public DataByteArray append(byte[] more) {
        return append(more, 0, more.length);
    }

    public DataByteArray append(byte[] more, int start, int length) {
        bytes = Arrays.copyOf(bytes, bytes.length + length);
        System.arraycopy(more, start, bytes, bytes.length - length, length);
        return this;
    }

    public static int compare(byte[] left, byte[] right) {
        for (int index = 0; index < Math.min(left.length, right.length); index++) {
            if (left[index] != right[index]) {
                return Integer.compare(left[index] & 0xFF, right[index] & 0xFF);
            }
        }
        return Integer.compare(left.length, right.length);
    }

    @Override
    public int compareTo(Object other) {
        return DataType.compare(this, other);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof DataByteArray && Arrays.equals(bytes, ((DataByteArray) other).bytes);
    }

    @Override
    public int hashCode() {
        int hash = 1;
        for (byte next : bytes) {
            hash = 29 * hash + next;
        }
        return hash;
    }

    @Override
    public String toString() {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
