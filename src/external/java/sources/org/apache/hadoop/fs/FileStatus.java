package org.apache.hadoop.fs;

import java.io.File;

public class FileStatus {
    private final File file;

    public FileStatus(File file) {
        this.file = file;
    }

    public Path getPath() {
        return new Path("file:" + file);
    }

    public long getLen() {
        return file.length();
    }

    public long getModificationTime() {
        return file.lastModified();
    }

    public boolean isFile() {
        return !isDirectory();
    }

    public boolean isDirectory() {
        return file.isDirectory();
    }

    public boolean isDir() {
        return isDirectory();
    }
}
