package org.apache.pig.backend.hadoop.executionengine.mapReduceLayer;

import org.apache.hadoop.conf.Configuration;

/** Where functions older than UDFContext look for the job's settings. */
public class PigMapReduce {
    public static Configuration sJobConf;
    public static ThreadLocal<Configuration> sJobConfInternal = new ThreadLocal<>();
}
