package org.apache.pig.backend.hadoop.datastorage;

import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;

public class ConfigurationUtil {
    public static Properties toProperties(Configuration settings) {
        Properties properties = new Properties();
        for (Map.Entry<String, String> setting : settings) {
            properties.put(setting.getKey(), setting.getValue());
        }
        return properties;
    }

    public static Configuration toConfiguration(Properties properties) {
        Configuration settings = new Configuration();
        for (String name : properties.stringPropertyNames()) {
            settings.set(name, properties.getProperty(name));
        }
        return settings;
    }
}
