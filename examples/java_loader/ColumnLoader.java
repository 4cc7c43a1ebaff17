package gauges;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.pig.LoadFunc;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;

/** Cuts ranges of columns, such as `1-4,6-9`, out of each line. A range past the line's end is null. */
public class ColumnLoader extends LoadFunc {
    private final List<int[]> ranges = new ArrayList<>();
    private RecordReader<?, ?> lines;

    public ColumnLoader(String columns) {
        for (String range : columns.split(",")) {
            String[] ends = range.split("-");
            ranges.add(new int[] {Integer.parseInt(ends[0]) - 1, Integer.parseInt(ends[1])});
        }
    }

    @Override
    public void setLocation(String location, Job job) throws IOException {
        FileInputFormat.setInputPaths(job, location);
    }

    @Override
    public InputFormat<LongWritable, Text> getInputFormat() {
        return new TextInputFormat();
    }

    @Override
    @SuppressWarnings("rawtypes")
    public void prepareToRead(RecordReader reader, PigSplit split) {
        lines = reader;
    }

    @Override
    public Tuple getNext() throws IOException {
        try {
            return lines.nextKeyValue() ? cut(lines.getCurrentValue().toString()) : null;
        } catch (InterruptedException interrupted) {
            throw new IOException(interrupted);
        }
    }

    private Tuple cut(String line) {
        Tuple row = TupleFactory.getInstance().newTuple();
        for (int[] range : ranges) {
            row.append(range[1] > line.length() ? null : new DataByteArray(line.substring(range[0], range[1])));
        }
        return row;
    }
}
