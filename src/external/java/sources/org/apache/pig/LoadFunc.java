package org.apache.pig;

import java.io.IOException;
import java.util.AbstractCollection;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.FrontendException;
import snout.Host;

/** Turns the records of a Hadoop input format into tuples. */
@SuppressWarnings("rawtypes")
public abstract class LoadFunc {
    public abstract void setLocation(String location, Job job) throws IOException;
    public abstract InputFormat getInputFormat() throws IOException;
    public abstract void prepareToRead(RecordReader reader, PigSplit split) throws IOException;
    public abstract Tuple getNext() throws IOException;

    public LoadCaster getLoadCaster() throws IOException {
        return new Utf8StorageConverter();
    }

    public String relativeToAbsolutePath(String location, Path folder) throws IOException {
        return getAbsolutePath(location, folder);
    }

    public void setUDFContextSignature(String signature) {}

    public final void warn(String message, Enum kind) {
        Host.warn(message, kind);
    }

    public List<String> getCacheFiles() {
        return null;
    }

    public List<String> getShipFiles() {
        return null;
    }

    public static String join(AbstractCollection<String> parts, String delimiter) {
        return String.join(delimiter, parts);
    }

    /** Splits at the commas that are outside braces. */
    public static String[] getPathStrings(String paths) {
        return paths.split(",(?![^{]*})");
    }

    public static String getAbsolutePath(String location, Path folder) throws FrontendException {
        List<String> paths = new ArrayList<>();
        for (String path : getPathStrings(location)) {
            paths.add(path.contains(":/") ? path : new Path(folder, path).toString());
        }
        return String.join(",", paths);
    }
}
