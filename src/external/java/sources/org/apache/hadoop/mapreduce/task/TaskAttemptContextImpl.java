package org.apache.hadoop.mapreduce.task;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;

public class TaskAttemptContextImpl implements TaskAttemptContext {
    private final Configuration settings;
    private final TaskAttemptID id;

    public TaskAttemptContextImpl(Configuration settings, TaskAttemptID id) {
        this.settings = settings;
        this.id = id;
    }

    @Override
    public Configuration getConfiguration() {
        return settings;
    }

    @Override
    public TaskAttemptID getTaskAttemptID() {
        return id;
    }

    @Override
    public void progress() {}
}
