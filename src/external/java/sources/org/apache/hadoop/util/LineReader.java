package org.apache.hadoop.util;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;

/** Reads lines that end in LF, CR or both. */
public class LineReader implements Closeable {
    private final InputStream in;
    private final byte[] buffer = new byte[1 << 16];
    private int position;
    private int limit;

    public LineReader(InputStream in) {
        this.in = in;
    }

    public LineReader(InputStream in, int bufferSize) {
        this(in);
    }

    public LineReader(InputStream in, Configuration settings) throws IOException {
        this(in);
    }

    public int readLine(Text line, int mostKept) throws IOException {
        return readLine(line);
    }

    public int readLine(Text line, int mostKept, int mostRead) throws IOException {
        return readLine(line);
    }

    /** Gives the bytes read, which is 0 only at the end. */
    public int readLine(Text line) throws IOException {
        line.clear();
        while (fill()) {
            int start = position;
            while (position < limit && buffer[position] != '\n' && buffer[position] != '\r') {
                position++;
            }
            line.append(buffer, start, position - start);
            if (position < limit) {
                boolean isPair = buffer[position++] == '\r' && fill() && buffer[position] == '\n';
                position += isPair ? 1 : 0;
                return line.getLength() + (isPair ? 2 : 1);
            }
        }
        return line.getLength();
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private boolean fill() throws IOException {
        if (position == limit) {
            position = 0;
            limit = Math.max(0, in.read(buffer, 0, buffer.length));
        }
        return position < limit;
    }
}
