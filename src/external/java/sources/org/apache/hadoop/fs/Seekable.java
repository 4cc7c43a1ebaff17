package org.apache.hadoop.fs;

import java.io.IOException;

public interface Seekable {
    void seek(long position) throws IOException;
    long getPos() throws IOException;
}
