package org.apache.pig.backend.hadoop.executionengine.physicalLayer;

public interface PigLogger {
    @SuppressWarnings("rawtypes") void warn(Object source, String message, Enum kind);
}
