package org.apache.hadoop.mapreduce.lib.input;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.util.LineReader;

/** The lines that start in a split, or right at its end. The key is the line's offset. */
public class LineRecordReader extends RecordReader<LongWritable, Text> {
    private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    private final LongWritable key = new LongWritable();
    private final Text line = new Text();
    private LineReader lines;
    private long start;
    private long position;
    private long end;

    @Override
    public void initialize(InputSplit split, TaskAttemptContext task) throws IOException {
        Path path = ((FileSplit) split).getPath();
        FSDataInputStream file = FileSystem.get(task.getConfiguration()).open(path);
        CompressionCodec codec = new CompressionCodecFactory(null).getCodec(path);
        start = ((FileSplit) split).getStart();
        end = codec == null ? start + ((FileSplit) split).getLength() : Long.MAX_VALUE;
        file.seek(start);
        lines = new LineReader(codec == null ? file : codec.createInputStream(file));
        position = start == 0 ? 0 : start + lines.readLine(line);
    }

    @Override
    public boolean nextKeyValue() throws IOException {
        key.set(position);
        position += position > end ? 0 : lines.readLine(line);
        if (key.get() == 0 && line.getLength() >= 3
                && Arrays.equals(Arrays.copyOf(line.getBytes(), 3), BYTE_ORDER_MARK)) {
            line.set(line.copyBytes(), 3, line.getLength() - 3);
        }
        return position > key.get();
    }

    @Override
    public LongWritable getCurrentKey() {
        return key;
    }

    @Override
    public Text getCurrentValue() {
        return line;
    }

    @Override
    public float getProgress() throws IOException {
        return Math.min(1, (position - start) / (float) Math.max(1, end - start));
    }

    @Override
    public void close() throws IOException {
        if (lines != null) {
            lines.close();
        }
    }
}
