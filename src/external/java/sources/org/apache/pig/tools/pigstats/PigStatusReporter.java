package org.apache.pig.tools.pigstats;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.util.Progressable;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PigLogger;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PigProgressable;
import snout.Host;

/** Counters count but are not reported. Warnings are. */
public class PigStatusReporter implements Progressable, PigProgressable, PigLogger {
    private static final PigStatusReporter INSTANCE = new PigStatusReporter();

    private final Map<List<String>, Counter> counters = new HashMap<>();

    public static PigStatusReporter getInstance() {
        return INSTANCE;
    }

    public Counter getCounter(Enum<?> name) {
        return getCounter(name.getDeclaringClass().getName(), name.name());
    }

    public Counter getCounter(String group, String name) {
        return counters.computeIfAbsent(Arrays.asList(group, name), key -> new Counter() {
            private long count;

            @Override
            public String getName() {
                return name;
            }
            @Override
            public long getValue() {
                return count;
            }
            @Override
            public void setValue(long value) {
                count = value;
            }
            @Override
            public void increment(long amount) {
                count += amount;
            }
        });
    }

    public boolean incrCounter(Enum<?> name, long amount) {
        return incrCounter(name.getDeclaringClass().getName(), name.name(), amount);
    }

    public boolean incrCounter(String group, String name, long amount) {
        getCounter(group, name).increment(amount);
        return true;
    }

    public void setStatus(String status) {}

    @Override
    public void progress() {}

    @Override
    public void progress(String message) {}

    @Override
    @SuppressWarnings("rawtypes")
    public void warn(Object source, String message, Enum kind) {
        Host.warn(message, kind);
    }
}
