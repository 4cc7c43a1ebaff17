package org.apache.hadoop.mapreduce;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;

public class Job implements JobContext {
    private final Configuration settings;

    public Job() throws IOException {
        this(new Configuration());
    }

    public Job(Configuration settings) throws IOException {
        this.settings = new Configuration(settings);
    }

    public static Job getInstance(Configuration settings) throws IOException {
        return new Job(settings);
    }

    @Override
    public Configuration getConfiguration() {
        return settings;
    }

    public void setOutputKeyClass(Class<?> type) {}

    public void setOutputValueClass(Class<?> type) {}
}
