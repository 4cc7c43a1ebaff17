package org.apache.hadoop.mapreduce.lib.input;

import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;

public class FileSplit extends InputSplit {
    private final Path path;
    private final long start;
    private final long length;

    public FileSplit(Path path, long start, long length, String[] hosts) {
        this.path = path;
        this.start = start;
        this.length = length;
    }

    public Path getPath() {
        return path;
    }

    public long getStart() {
        return start;
    }

    @Override
    public long getLength() {
        return length;
    }

    @Override
    public String[] getLocations() throws IOException {
        return new String[0];
    }

    @Override
    public String toString() {
        return path + ":" + start + "+" + length;
    }
}
