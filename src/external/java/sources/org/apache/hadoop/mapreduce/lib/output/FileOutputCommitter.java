package org.apache.hadoop.mapreduce.lib.output;

import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** Tasks write straight into the output folder, which snout keeps out of sight until the job has ended. */
public class FileOutputCommitter extends OutputCommitter {
    private final Path folder;

    public FileOutputCommitter(Path folder, TaskAttemptContext task) throws IOException {
        this.folder = folder;
    }

    public Path getWorkPath() throws IOException {
        return folder;
    }
}
