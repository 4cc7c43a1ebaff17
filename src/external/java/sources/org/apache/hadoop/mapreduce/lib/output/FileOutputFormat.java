package org.apache.hadoop.mapreduce.lib.output;

import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.BZip2Codec;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.GzipCodec;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskID;

public abstract class FileOutputFormat<K, V> extends OutputFormat<K, V> {
    public static final String OUTDIR = "mapreduce.output.fileoutputformat.outputdir";
    public static final String COMPRESS = "mapreduce.output.fileoutputformat.compress";
    public static final String COMPRESS_CODEC = COMPRESS + ".codec";

    public static void setOutputPath(Job job, Path folder) {
        job.getConfiguration().set(OUTDIR, folder.toString());
    }

    public static Path getOutputPath(JobContext job) {
        return job.getConfiguration().get(OUTDIR) == null ? null : new Path(job.getConfiguration().get(OUTDIR));
    }

    public static void setCompressOutput(Job job, boolean isCompressed) {
        job.getConfiguration().setBoolean(COMPRESS, isCompressed);
    }

    public static boolean getCompressOutput(JobContext job) {
        return job.getConfiguration().getBoolean(COMPRESS, false);
    }

    public static void setOutputCompressorClass(Job job, Class<? extends CompressionCodec> codec) {
        setCompressOutput(job, true);
        job.getConfiguration().set(COMPRESS_CODEC, codec.getName());
    }

    public static Class<? extends CompressionCodec> getOutputCompressorClass(
            JobContext job, Class<? extends CompressionCodec> otherwise) {
        return job.getConfiguration().get(COMPRESS_CODEC, "").contains("BZip2") ? BZip2Codec.class : GzipCodec.class;
    }

    public static String getUniqueFile(TaskAttemptContext task, String name, String extension) {
        TaskID id = task.getTaskAttemptID().getTaskID();
        return String.format("%s-%c-%05d%s", name, id.isMap() ? 'm' : 'r', id.getId(), extension);
    }

    public Path getDefaultWorkFile(TaskAttemptContext task, String extension) throws IOException {
        return new Path(getOutputPath(task), getUniqueFile(task, "part", extension));
    }

    @Override
    public void checkOutputSpecs(JobContext job) throws IOException {
        Path folder = getOutputPath(job);
        if (folder == null || FileSystem.get(job.getConfiguration()).exists(folder)) {
            throw new IOException(folder == null ? "the storer set no output folder" : folder + " exists already");
        }
    }

    @Override
    public OutputCommitter getOutputCommitter(TaskAttemptContext task) throws IOException {
        return new FileOutputCommitter(getOutputPath(task), task);
    }
}
