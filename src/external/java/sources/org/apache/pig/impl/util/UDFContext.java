package org.apache.pig.impl.util;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;

/** What passes from planning to running. Each use of a class in a script has its own. */
@SuppressWarnings("rawtypes")
public class UDFContext {
    private static UDFContext current = new UDFContext();

    private final Map<List<Object>, Properties> properties = new HashMap<>();
    private Configuration job;
    private Properties client = new Properties();

    public static UDFContext getUDFContext() {
        return current;
    }

    public static void setUdfContext(UDFContext context) {
        current = context;
    }

    public Properties getUDFProperties(Class owner) {
        return getUDFProperties(owner, null);
    }

    public Properties getUDFProperties(Class owner, String[] arguments) {
        List<Object> key = Arrays.<Object>asList(owner.getName(), Arrays.toString(arguments));
        properties.putIfAbsent(key, new Properties());
        return properties.get(key);
    }

    public Configuration getJobConf() {
        return job == null ? null : new Configuration(job);
    }

    public void addJobConf(Configuration job) {
        this.job = job;
    }

    public Properties getClientSystemProps() {
        return client;
    }

    public void setClientSystemProps(Properties client) {
        this.client = client;
    }

    public boolean isUDFConfEmpty() {
        return properties.isEmpty();
    }

    public boolean isFrontend() {
        return job == null;
    }
}
