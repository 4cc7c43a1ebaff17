package org.apache.hadoop.io.compress;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import org.apache.hadoop.fs.FSDataInputStream;
import snout.Unpacked;

public class CompressionInputStream extends FilterInputStream {
    /** snout unpacks a file, whatever its codec. Any other stream must be gzip. */
    CompressionInputStream(InputStream packed) throws IOException {
        super(packed instanceof FSDataInputStream ? new Unpacked(((FSDataInputStream) packed).takeFile())
                                                  : new GZIPInputStream(packed));
    }
}
