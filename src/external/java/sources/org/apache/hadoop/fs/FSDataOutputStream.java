package org.apache.hadoop.fs;

import java.io.DataOutputStream;
import java.io.OutputStream;

public class FSDataOutputStream extends DataOutputStream {
    FSDataOutputStream(OutputStream out) {
        super(out);
    }

    public long getPos() {
        return size();
    }
}
