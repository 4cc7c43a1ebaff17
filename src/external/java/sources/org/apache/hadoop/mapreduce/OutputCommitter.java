package org.apache.hadoop.mapreduce;

import java.io.IOException;

public abstract class OutputCommitter {
    public void setupJob(JobContext job) throws IOException {}

    public void setupTask(TaskAttemptContext task) throws IOException {}

    public boolean needsTaskCommit(TaskAttemptContext task) throws IOException {
        return false;
    }

    public void commitTask(TaskAttemptContext task) throws IOException {}

    public void abortTask(TaskAttemptContext task) throws IOException {}

    public void commitJob(JobContext job) throws IOException {
        cleanupJob(job);
    }

    public void cleanupJob(JobContext job) throws IOException {}
}
