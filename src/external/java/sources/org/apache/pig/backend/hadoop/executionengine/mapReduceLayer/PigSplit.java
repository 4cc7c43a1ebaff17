package org.apache.pig.backend.hadoop.executionengine.mapReduceLayer;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.InputSplit;

public class PigSplit extends InputSplit {
    private final InputSplit wrapped;
    private final int index;
    private final Configuration job;

    public PigSplit(InputSplit wrapped, int index, Configuration job) {
        this.wrapped = wrapped;
        this.index = index;
        this.job = job;
    }

    public InputSplit getWrappedSplit() {
        return wrapped;
    }

    public InputSplit getWrappedSplit(int part) {
        return wrapped;
    }

    public int getNumPaths() {
        return 1;
    }

    public int getSplitIndex() {
        return index;
    }

    public Configuration getConf() {
        return job;
    }

    @Override
    public long getLength() throws IOException, InterruptedException {
        return wrapped.getLength();
    }

    @Override
    public String[] getLocations() throws IOException, InterruptedException {
        return wrapped.getLocations();
    }
}
