package org.apache.hadoop.conf;

import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;

public class Configuration implements Iterable<Map.Entry<String, String>> {
    private final Map<String, String> values = new TreeMap<>();

    public Configuration() {}

    public Configuration(boolean loadsDefaults) {}

    public Configuration(Configuration other) {
        values.putAll(other.values);
    }

    public String get(String name) {
        return values.get(name);
    }

    public String get(String name, String otherwise) {
        return values.getOrDefault(name, otherwise);
    }

    public int getInt(String name, int otherwise) {
        return (int) getLong(name, otherwise);
    }

    public long getLong(String name, long otherwise) {
        return get(name) == null ? otherwise : Long.parseLong(get(name).trim());
    }

    public float getFloat(String name, float otherwise) {
        return (float) getDouble(name, otherwise);
    }

    public double getDouble(String name, double otherwise) {
        return get(name) == null ? otherwise : Double.parseDouble(get(name));
    }

    public boolean getBoolean(String name, boolean otherwise) {
        return get(name) == null ? otherwise : Boolean.parseBoolean(get(name).trim());
    }

    public String[] getStrings(String name) {
        return get(name) == null ? null : get(name).split(",");
    }

    public void set(String name, String value) {
        values.put(name, value);
    }

    public void setInt(String name, int value) {
        set(name, String.valueOf(value));
    }

    public void setLong(String name, long value) {
        set(name, String.valueOf(value));
    }

    public void setBoolean(String name, boolean value) {
        set(name, String.valueOf(value));
    }

    public void setStrings(String name, String... parts) {
        set(name, String.join(",", parts));
    }

    public void unset(String name) {
        values.remove(name);
    }

    @Override
    public Iterator<Map.Entry<String, String>> iterator() {
        return values.entrySet().iterator();
    }
}
