package org.apache.hadoop.fs;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

public class FSDataInputStream extends DataInputStream implements Seekable {
    private final File file;
    private final FileInputStream source;

    FSDataInputStream(File file) throws IOException {
        super(null);
        this.file = file;
        source = new FileInputStream(file);
        in = new Buffered(source);
    }

    @Override
    public void seek(long position) throws IOException {
        source.getChannel().position(position);
        in = new Buffered(source);
    }

    @Override
    public long getPos() throws IOException {
        return source.getChannel().position() - ((Buffered) in).unread();
    }

    /** Closes the stream, for whoever will read its file another way. */
    public File takeFile() throws IOException {
        close();
        return file;
    }

    private static final class Buffered extends BufferedInputStream {
        Buffered(InputStream source) {
            super(source, 1 << 16);
        }

        int unread() {
            return count - pos;
        }
    }
}
