package org.apache.hadoop.mapreduce.lib.input;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.pig.LoadFunc;
import snout.Printing;

public abstract class FileInputFormat<K, V> extends InputFormat<K, V> {
    public static final String INPUT_DIR = "mapreduce.input.fileinputformat.inputdir";
    private static final String MAX_SPLIT = "mapreduce.input.fileinputformat.split.maxsize";
    /** Hadoop's block on a local disk. */
    public static final long BLOCK = 32 << 20;

    public static void setInputPaths(Job job, String paths) throws IOException {
        job.getConfiguration().set(INPUT_DIR, paths);
    }

    public static void setInputPaths(Job job, Path... paths) throws IOException {
        setInputPaths(job, Printing.join(Arrays.asList(paths), ","));
    }

    public static void addInputPath(Job job, Path path) throws IOException {
        addInputPaths(job, path.toString());
    }

    public static void addInputPaths(Job job, String paths) throws IOException {
        String earlier = job.getConfiguration().get(INPUT_DIR);
        setInputPaths(job, earlier == null ? paths : earlier + "," + paths);
    }

    public static Path[] getInputPaths(JobContext job) {
        List<Path> paths = new ArrayList<>();
        for (String path : LoadFunc.getPathStrings(job.getConfiguration().get(INPUT_DIR, ""))) {
            if (!path.isEmpty()) {
                paths.add(new Path(path));
            }
        }
        return paths.toArray(new Path[0]);
    }

    public static void setInputDirRecursive(Job job, boolean isRecursive) {}

    public static void setMaxInputSplitSize(Job job, long size) {
        job.getConfiguration().setLong(MAX_SPLIT, size);
    }

    protected boolean isSplitable(JobContext job, Path file) {
        return true;
    }

    protected List<FileStatus> listStatus(JobContext job) throws IOException {
        List<FileStatus> files = new ArrayList<>();
        for (Path path : getInputPaths(job)) {
            files.addAll(FileSystem.get(job.getConfiguration()).inputFiles(path));
        }
        return files;
    }

    @Override
    public List<InputSplit> getSplits(JobContext job) throws IOException {
        List<InputSplit> splits = new ArrayList<>();
        for (FileStatus file : listStatus(job)) {
            // Where a format forgets to say so, Hadoop reads a compressed file once for each split.
            boolean isWhole = !isSplitable(job, file.getPath())
                    || new CompressionCodecFactory(null).getCodec(file.getPath()) != null;
            long size = Math.max(1, isWhole ? file.getLen() : job.getConfiguration().getLong(MAX_SPLIT, BLOCK));
            for (long start = 0; start < file.getLen(); start += size) {
                splits.add(new FileSplit(file.getPath(), start, Math.min(size, file.getLen() - start), null));
            }
        }
        return splits;
    }
}
