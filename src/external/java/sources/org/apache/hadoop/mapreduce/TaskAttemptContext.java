package org.apache.hadoop.mapreduce;

import org.apache.hadoop.util.Progressable;
import org.apache.pig.tools.pigstats.PigStatusReporter;

public interface TaskAttemptContext extends JobContext, Progressable {
    TaskAttemptID getTaskAttemptID();

    default void setStatus(String status) {}

    default Counter getCounter(Enum<?> name) {
        return PigStatusReporter.getInstance().getCounter(name);
    }

    default Counter getCounter(String group, String name) {
        return PigStatusReporter.getInstance().getCounter(group, name);
    }
}
