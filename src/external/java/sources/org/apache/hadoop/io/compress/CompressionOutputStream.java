package org.apache.hadoop.io.compress;

import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.GZIPOutputStream;

public class CompressionOutputStream extends GZIPOutputStream {
    CompressionOutputStream(OutputStream packed) throws IOException {
        super(packed, 1 << 16);
    }
}
