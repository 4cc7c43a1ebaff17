package org.apache.pig.backend.hadoop.executionengine.physicalLayer;

public interface PigProgressable {
    void progress();
    void progress(String message);
}
