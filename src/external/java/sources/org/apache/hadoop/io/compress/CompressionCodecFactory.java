package org.apache.hadoop.io.compress;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

public class CompressionCodecFactory {
    public CompressionCodecFactory(Configuration settings) {}

    public CompressionCodec getCodec(Path file) {
        return file.getName().matches(".*\\.(gz|bz|bz2|zst)") ? new GzipCodec() : null;
    }
}
