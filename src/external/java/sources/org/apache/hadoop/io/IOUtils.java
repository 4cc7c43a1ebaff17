package org.apache.hadoop.io;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;

public class IOUtils {
    public static void readFully(InputStream in, byte[] bytes, int start, int count) throws IOException {
        new DataInputStream(in).readFully(bytes, start, count);
    }

    public static void closeStream(Closeable stream) {
        try {
            if (stream != null) {
                stream.close();
            }
        } catch (IOException ignored) {
            // Hadoop's callers rely on that.
        }
    }
}
