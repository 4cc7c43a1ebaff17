package org.apache.pig;

import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import snout.Host;

/** Hands tuples to a Hadoop output format. snout itself removes the files of a failed job. */
public abstract class StoreFunc implements StoreFuncInterface {
    @Override
    public String relToAbsPathForStoreLocation(String location, Path folder) throws IOException {
        return LoadFunc.getAbsolutePath(location, folder);
    }

    @Override
    public void checkSchema(ResourceSchema schema) throws IOException {}

    @Override
    public void setStoreFuncUDFContextSignature(String signature) {}

    public static void cleanupOnFailureImpl(String location, Job job) throws IOException {}

    public final void warn(String message, Enum<?> kind) {
        Host.warn(message, kind);
    }
}
