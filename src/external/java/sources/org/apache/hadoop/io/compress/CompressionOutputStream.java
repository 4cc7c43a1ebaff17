package org.apache.hadoop.io.compress;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.pig.data.DataByteArray;
import snout.Host;

/** Has snout pack each block. Both gzip and bzip2 allow packed streams end to end. */
public class CompressionOutputStream extends OutputStream {
    private static final int BLOCK = 899_000;

    private final OutputStream packed;
    private final String extension;
    private final ByteArrayOutputStream block = new ByteArrayOutputStream();

    CompressionOutputStream(OutputStream packed, String extension) {
        this.packed = packed;
        this.extension = extension;
    }

    @Override
    public void write(int next) throws IOException {
        write(new byte[] {(byte) next});
    }

    @Override
    public void write(byte[] bytes, int start, int count) throws IOException {
        block.write(bytes, start, count);
        if (block.size() >= BLOCK) {
            finish();
        }
    }

    public void finish() throws IOException {
        packed.write(((DataByteArray) Host.ask("pack", extension, block.toByteArray())).get());
        block.reset();
    }

    @Override
    public void close() throws IOException {
        finish();
        packed.close();
    }
}
