package snout;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import org.apache.pig.data.DataByteArray;

/** The bytes of a compressed file, which snout unpacks. */
public final class Unpacked extends InputStream {
    private final Object handle;
    private ByteArrayInputStream block = new ByteArrayInputStream(new byte[0]);
    private boolean hasEnded;

    public Unpacked(File file) throws IOException {
        handle = Host.ask("unpack", file.getPath());
    }

    @Override
    public int read() throws IOException {
        return fill().read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        return fill().read(bytes, offset, length);
    }

    private InputStream fill() throws IOException {
        if (block.available() == 0 && !hasEnded) {
            block = new ByteArrayInputStream(((DataByteArray) Host.ask("read", handle)).get());
            hasEnded = block.available() == 0;
        }
        return block;
    }
}
