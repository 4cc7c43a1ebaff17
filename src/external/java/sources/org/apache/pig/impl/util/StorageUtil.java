package org.apache.pig.impl.util;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.io.Text;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DataType;
import org.apache.pig.data.DefaultTuple;
import org.apache.pig.data.Tuple;

public final class StorageUtil {
    private StorageUtil() {}

    /** Reads one character, or an escape for a tab or for a code. */
    public static byte parseFieldDel(String text) {
        if (text.length() == 1 || text.equals("\\t")) {
            return text.length() == 1 ? (byte) text.charAt(0) : (byte) '\t';
        }
        if (!text.matches("\\\\[xu]\\p{XDigit}+")) {
            throw new IllegalArgumentException("the delimiter must be one character, not " + text);
        }
        return (byte) Integer.parseInt(text.substring(2), 16);
    }

    public static void putField(OutputStream out, Object field) throws IOException {
        if (field != null) {
            out.write(DataType.toBytes(field));
        }
    }

    public static Tuple textToTuple(Text line, byte delimiter) {
        return bytesToTuple(line.getBytes(), 0, line.getLength(), delimiter);
    }

    public static Tuple bytesToTuple(byte[] bytes, int start, int end, byte delimiter) {
        Tuple row = new DefaultTuple();
        for (int at = start; at <= end; at++) {
            if (at == end || bytes[at] == delimiter) {
                row.append(at == start ? null : new DataByteArray(bytes, start, at));
                start = at + 1;
            }
        }
        return row;
    }
}
