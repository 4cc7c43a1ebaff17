package org.apache.pig.backend.hadoop.executionengine.mapReduceLayer;

import java.io.IOException;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.util.StorageUtil;

@SuppressWarnings("rawtypes")
public class PigTextOutputFormat extends TextOutputFormat<WritableComparable, Tuple> {
    private final byte delimiter;

    public PigTextOutputFormat(byte delimiter) {
        this.delimiter = delimiter;
    }

    @Override
    public RecordWriter<WritableComparable, Tuple> getRecordWriter(TaskAttemptContext task)
            throws IOException, InterruptedException {
        return new LineRecordWriter<WritableComparable, Tuple>(openPart(task)) {
            @Override
            public void write(WritableComparable key, Tuple row) throws IOException {
                for (int index = 0; index < row.size(); index++) {
                    if (index > 0) {
                        out.write(delimiter);
                    }
                    StorageUtil.putField(out, row.get(index));
                }
                out.write('\n');
            }
        };
    }
}
