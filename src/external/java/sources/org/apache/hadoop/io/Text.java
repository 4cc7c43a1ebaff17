package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

public class Text extends BinaryComparable implements WritableComparable<BinaryComparable> {
    private byte[] bytes = new byte[0];
    private int length;

    public Text() {}

    public Text(String text) {
        set(text);
    }

    public Text(Text text) {
        set(text);
    }

    public Text(byte[] text) {
        set(text);
    }

    @Override
    public byte[] getBytes() {
        return bytes;
    }

    @Override
    public int getLength() {
        return length;
    }

    public void set(String text) {
        set(text.getBytes(StandardCharsets.UTF_8));
    }

    public void set(Text text) {
        set(text.copyBytes());
    }

    public void set(byte[] text) {
        set(text, 0, text.length);
    }

    public void set(byte[] text, int start, int count) {
        clear();
        append(text, start, count);
    }

    public void append(byte[] text, int start, int count) {
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + count, 2 * length));
        }
        System.arraycopy(text, start, bytes, length, count);
        length += count;
    }

    public void clear() {
        length = 0;
    }

    @Override
    public void write(DataOutput out) throws IOException {
        out.writeInt(length);
        out.write(bytes, 0, length);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
        length = in.readInt();
        bytes = new byte[length];
        in.readFully(bytes);
    }

    public static int writeString(DataOutput out, String value) throws IOException {
        Text text = new Text(value);
        text.write(out);
        return text.length;
    }

    public static String readString(DataInput in) throws IOException {
        Text text = new Text();
        text.readFields(in);
        return text.toString();
    }

    public static String decode(byte[] text) throws CharacterCodingException {
        return decode(text, 0, text.length);
    }

    public static String decode(byte[] text, int start, int count) throws CharacterCodingException {
        return new String(text, start, count, StandardCharsets.UTF_8);
    }

    @Override
    public String toString() {
        return new String(bytes, 0, length, StandardCharsets.UTF_8);
    }
}
