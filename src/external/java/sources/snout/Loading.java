package snout;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.pig.LoadCaster;
import org.apache.pig.LoadFunc;
import org.apache.pig.LoadMetadata;
import org.apache.pig.ResourceSchema;
import org.apache.pig.ResourceSchema.ResourceFieldSchema;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DataType;
import org.apache.pig.data.DefaultDataBag;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** A LoadFunc, with a new object for each split. */
@SuppressWarnings("rawtypes")
final class Loading extends Instance {
    private static final int BATCH_ROWS = 4096;

    private LoadFunc loader;
    private RecordReader reader;
    private Job job;
    private String location;
    private List<?> splits;
    private final List<Long> bytesBefore = new ArrayList<>(Collections.singleton(0L));
    /** The script's schema, if the loader has a caster of its own to apply it with. */
    private ResourceSchema casts;

    @Override
    Object handle(String request, Tuple arguments) throws Exception {
        switch (request) {
            case "check":
                return plan(null);
            case "schema":
                return plan((String) arguments.get(0));
            case "splits":
                plan((String) arguments.get(0));
                loader.setLocation(location, job);
                startJob(job.getConfiguration());
                splits = loader.getInputFormat().getSplits(job);
                return splits.size();
            case "start":
                return start((Integer) arguments.get(0), Schemas.fromValue(arguments.get(1)));
            case "read":
                return read();
            default:
                return null;
        }
    }

    private void newLoader() throws Exception {
        loader = create(LoadFunc.class);
        loader.setUDFContextSignature(signature);
    }

    private Object plan(String written) throws Exception {
        newLoader();
        if (written == null) {
            return null;
        }
        job = new Job(settings);
        location = loader.relativeToAbsolutePath(written, FileSystem.get(settings).getWorkingDirectory());
        ResourceSchema schema =
                loader instanceof LoadMetadata ? ((LoadMetadata) loader).getSchema(location, job) : null;
        return schema == null ? null : Schemas.toValue(Schema.getPigSchema(schema));
    }

    /** Gives the split's length. */
    private long start(int index, Schema wanted) throws Exception {
        InputSplit split = (InputSplit) splits.get(index);
        TaskAttemptContext task = new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID(true, index));
        newLoader();
        loader.setLocation(location, job);
        reader = loader.getInputFormat().createRecordReader(split, task);
        reader.initialize(split, task);
        loader.prepareToRead(reader, new PigSplit(split, taskOf(index), job.getConfiguration()));
        LoadCaster caster = loader.getLoadCaster();
        boolean isPlain = wanted == null || caster == null || caster.getClass() == Utf8StorageConverter.class;
        casts = isPlain ? null : new ResourceSchema(wanted);
        return split.getLength();
    }

    /** Pig gives small splits to one task, and loaders that skip headers rely on their sharing its number. */
    private int taskOf(int index) throws Exception {
        while (bytesBefore.size() <= index) {
            int last = bytesBefore.size() - 1;
            bytesBefore.add(bytesBefore.get(last) + ((InputSplit) splits.get(last)).getLength());
        }
        return (int) (bytesBefore.get(index) / FileInputFormat.BLOCK);
    }

    /** The next rows, or none after the last. */
    private DataBag read() throws IOException {
        DataBag rows = new DefaultDataBag();
        while (reader != null && rows.size() < BATCH_ROWS) {
            Tuple row = loader.getNext();
            if (row == null) {
                reader.close();
                reader = null;
            } else {
                // Loaders may hand out the same tuple again.
                rows.add(cast(Host.tuple(row.getAll().toArray())));
            }
        }
        return rows;
    }

    private Tuple cast(Tuple row) throws IOException {
        for (int index = 0; casts != null && index < Math.min(row.size(), casts.getFields().length); index++) {
            if (row.get(index) instanceof DataByteArray) {
                row.set(index, cast(((DataByteArray) row.get(index)).get(), casts.getFields()[index]));
            }
        }
        return row;
    }

    private Object cast(byte[] bytes, ResourceFieldSchema field) throws IOException {
        LoadCaster caster = loader.getLoadCaster();
        switch (field.getType()) {
            case DataType.BOOLEAN:
                return caster.bytesToBoolean(bytes);
            case DataType.INTEGER:
                return caster.bytesToInteger(bytes);
            case DataType.LONG:
                return caster.bytesToLong(bytes);
            case DataType.FLOAT:
                return caster.bytesToFloat(bytes);
            case DataType.DOUBLE:
                return caster.bytesToDouble(bytes);
            case DataType.BIGINTEGER:
                return caster.bytesToBigInteger(bytes);
            case DataType.BIGDECIMAL:
                return caster.bytesToBigDecimal(bytes);
            case DataType.DATETIME:
                return caster.bytesToDateTime(bytes);
            case DataType.CHARARRAY:
                return caster.bytesToCharArray(bytes);
            case DataType.TUPLE:
                return caster.bytesToTuple(bytes, field);
            case DataType.BAG:
                return caster.bytesToBag(bytes, field);
            case DataType.MAP:
                return caster.bytesToMap(bytes, field);
            default:
                return new DataByteArray(bytes);
        }
    }
}
