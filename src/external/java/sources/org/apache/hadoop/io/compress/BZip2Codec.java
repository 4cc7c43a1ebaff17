package org.apache.hadoop.io.compress;

public class BZip2Codec extends GzipCodec {
    @Override
    public String getDefaultExtension() {
        return ".bz2";
    }
}
