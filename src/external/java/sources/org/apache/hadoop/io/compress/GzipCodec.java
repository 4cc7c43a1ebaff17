package org.apache.hadoop.io.compress;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

public class GzipCodec implements CompressionCodec {
    @Override
    public CompressionInputStream createInputStream(InputStream packed) throws IOException {
        return new CompressionInputStream(packed);
    }

    @Override
    public CompressionOutputStream createOutputStream(OutputStream packed) throws IOException {
        return new CompressionOutputStream(packed, getDefaultExtension());
    }

    @Override
    public String getDefaultExtension() {
        return ".gz";
    }
}
