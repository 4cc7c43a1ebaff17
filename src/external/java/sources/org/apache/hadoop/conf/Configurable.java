package org.apache.hadoop.conf;

public interface Configurable {
    void setConf(Configuration settings);
    Configuration getConf();
}
