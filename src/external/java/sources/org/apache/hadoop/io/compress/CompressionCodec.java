package org.apache.hadoop.io.compress;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

public interface CompressionCodec {
    CompressionInputStream createInputStream(InputStream packed) throws IOException;
    CompressionOutputStream createOutputStream(OutputStream packed) throws IOException;
    String getDefaultExtension();
}
