package org.apache.pig.builtin;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.pig.Expression;
import org.apache.pig.FileInputLoadFunc;
import org.apache.pig.LoadCaster;
import org.apache.pig.LoadMetadata;
import org.apache.pig.LoadPushDown;
import org.apache.pig.ResourceSchema;
import org.apache.pig.ResourceStatistics;
import org.apache.pig.StoreFuncInterface;
import org.apache.pig.StoreMetadata;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigTextInputFormat;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigTextOutputFormat;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.util.StorageUtil;
import snout.Libraries;

/** For Java loaders and storers to extend. Scripts that name PigStorage get snout's own. */
@SuppressWarnings({"rawtypes", "unchecked"})
public class PigStorage
        extends FileInputLoadFunc implements StoreFuncInterface, LoadPushDown, LoadMetadata, StoreMetadata {
    protected RecordReader in;
    protected RecordWriter writer;
    protected final Log mLog = Libraries.logFor(getClass());
    protected String signature;
    protected ResourceSchema schema;
    protected LoadCaster caster;
    protected boolean[] mRequiredColumns;
    private final byte delimiter;
    private final List<String> options;
    private String tag;

    public PigStorage() {
        this("\t");
    }

    public PigStorage(String delimiter) {
        this(delimiter, "");
    }

    public PigStorage(String delimiter, String options) {
        this.delimiter = StorageUtil.parseFieldDel(delimiter);
        this.options = Arrays.asList(options.split(" "));
    }

    @Override
    public void setLocation(String location, Job job) throws IOException {
        FileInputFormat.setInputPaths(job, location);
    }

    @Override
    public InputFormat getInputFormat() {
        return new PigTextInputFormat();
    }

    @Override
    public void prepareToRead(RecordReader reader, PigSplit split) {
        in = reader;
        if (options.contains("-tagFile") || options.contains("-tagsource") || options.contains("-tagPath")) {
            Path file = ((FileSplit) split.getWrappedSplit()).getPath();
            tag = options.contains("-tagPath") ? file.toString() : file.getName();
        }
    }

    @Override
    public Tuple getNext() throws IOException {
        try {
            Tuple row = in.nextKeyValue() ? StorageUtil.textToTuple((Text) in.getCurrentValue(), delimiter) : null;
            if (row != null && tag != null) {
                row.getAll().add(0, new DataByteArray(tag));
            }
            return row;
        } catch (InterruptedException interrupted) {
            throw new ExecException(interrupted);
        }
    }

    @Override
    public void setUDFContextSignature(String signature) {
        this.signature = signature;
    }

    @Override
    public List<OperatorSet> getFeatures() {
        return Collections.emptyList();
    }

    @Override
    public RequiredFieldResponse pushProjection(RequiredFieldList fields) throws FrontendException {
        return new RequiredFieldResponse(false);
    }

    @Override
    public ResourceSchema getSchema(String location, Job job) throws IOException {
        return null;
    }

    @Override
    public ResourceStatistics getStatistics(String location, Job job) throws IOException {
        return null;
    }

    @Override
    public String[] getPartitionKeys(String location, Job job) throws IOException {
        return null;
    }

    @Override
    public void setPartitionFilter(Expression filter) throws IOException {}

    @Override
    public String relToAbsPathForStoreLocation(String location, Path folder) throws IOException {
        return getAbsolutePath(location, folder);
    }

    @Override
    public void setStoreFuncUDFContextSignature(String signature) {}

    @Override
    public void checkSchema(ResourceSchema schema) throws IOException {}

    @Override
    public void setStoreLocation(String location, Job job) throws IOException {
        FileOutputFormat.setOutputPath(job, new Path(location));
    }

    @Override
    public OutputFormat getOutputFormat() {
        return new PigTextOutputFormat(delimiter);
    }

    @Override
    public void prepareToWrite(RecordWriter writer) {
        this.writer = writer;
    }

    @Override
    public void putNext(Tuple row) throws IOException {
        try {
            writer.write(null, row);
        } catch (InterruptedException interrupted) {
            throw new ExecException(interrupted);
        }
    }

    @Override
    public void storeSchema(ResourceSchema schema, String location, Job job) throws IOException {}

    @Override
    public void storeStatistics(ResourceStatistics statistics, String location, Job job) throws IOException {}
}
