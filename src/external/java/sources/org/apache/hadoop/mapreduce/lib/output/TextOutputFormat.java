package org.apache.hadoop.mapreduce.lib.output;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.util.ReflectionUtils;

public class TextOutputFormat<K, V> extends FileOutputFormat<K, V> {
    @Override
    public RecordWriter<K, V> getRecordWriter(TaskAttemptContext task) throws IOException, InterruptedException {
        String separator = task.getConfiguration().get("mapred.textoutputformat.separator", "\t");
        return new LineRecordWriter<>(
                openPart(task), task.getConfiguration().get("mapreduce.output.textoutputformat.separator", separator));
    }

    protected final DataOutputStream openPart(TaskAttemptContext task) throws IOException {
        CompressionCodec codec = ReflectionUtils.newInstance(getOutputCompressorClass(task, null), null);
        Path part = getDefaultWorkFile(task, getCompressOutput(task) ? codec.getDefaultExtension() : "");
        DataOutputStream file = FileSystem.get(task.getConfiguration()).create(part, false);
        return getCompressOutput(task) ? new DataOutputStream(codec.createOutputStream(file)) : file;
    }

    protected static class LineRecordWriter<K, V> extends RecordWriter<K, V> {
        protected DataOutputStream out;
        private final String separator;

        public LineRecordWriter(DataOutputStream out) {
            this(out, "\t");
        }

        public LineRecordWriter(DataOutputStream out, String separator) {
            this.out = out;
            this.separator = separator;
        }

        @Override
        public void write(K key, V value) throws IOException {
            boolean hasKey = writePart("", key);
            if (writePart(hasKey ? separator : "", value) || hasKey) {
                out.write('\n');
            }
        }

        @Override
        public void close(TaskAttemptContext task) throws IOException {
            out.close();
        }

        private boolean writePart(String before, Object part) throws IOException {
            if (part == null || part instanceof NullWritable) {
                return false;
            }
            Text text = part instanceof Text ? (Text) part : new Text(part.toString());
            out.write(before.getBytes(StandardCharsets.UTF_8));
            out.write(text.getBytes(), 0, text.getLength());
            return true;
        }
    }
}
