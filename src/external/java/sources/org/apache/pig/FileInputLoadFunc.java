package org.apache.pig;

import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;

public abstract class FileInputLoadFunc extends LoadFunc implements OrderedLoadFunc {
    @Override
    public WritableComparable<?> getSplitComparable(InputSplit split) throws IOException {
        return new Text(split.toString());
    }
}
