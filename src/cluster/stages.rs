//! A job as Ballista sees it: a chain of one operator, with a shuffle by bucket before each.

use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Context as _;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, LargeBinaryArray, RecordBatch, UInt64Array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use datafusion::prelude::SessionConfig;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures::{StreamExt, stream};
use tokio::sync::mpsc;

use super::executor::{WAKE, run_task};
use crate::engine::rounds::Parcel;
use crate::runtime::Context;
use crate::session::STACK_SIZE;

/// A parcel holds at least one whole row, which may hold a large bag.
pub const MOST_MESSAGE_BYTES: u32 = 1 << 30;

/// Each row is a parcel.
static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
    let numbers = ["bucket", "round", "channel", "order"].map(|name| Field::new(name, DataType::UInt64, false));
    Arc::new(Schema::new([numbers.as_slice(), &[Field::new("payload", DataType::LargeBinary, false)]].concat()))
});

/// Ballista counts a job as done even if an executor that holds some of its results has died.
#[derive(Debug)]
pub struct ResultsLost;

impl fmt::Display for ResultsLost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("cannot fetch the job's results")
    }
}

pub struct Job {
    pub order: Arc<[u8]>,
    pub rounds: usize,
    pub buckets: usize,
}

impl Job {
    /// Gives `receive` the parcels that leave the last round. Fails with [`ResultsLost`] if they cannot all be fetched.
    pub async fn run(
        &self,
        scheduler: &str,
        context: &Context,
        receive: &mut dyn FnMut(Parcel) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let work = async {
            let mut config = SessionConfig::new_with_ballista().with_batch_size(4);
            config = config.with_ballista_grpc_client_max_message_size(MOST_MESSAGE_BYTES as usize);
            config.options_mut().set("ballista.shuffle.sort_based.batch_size", "4")?;
            let (url, session) = (format!("http://{scheduler}"), format!("snout-{:x}", fastrand::u64(..)));
            let mut batches = execute_physical_plan::<PhysicalPlanNode>(
                url,
                &config.ballista_config(),
                self.plan()?,
                &Codec::default(),
                session,
                config.clone(),
            )
            .await?;
            while let Some(batch) = batches.next().await {
                parcels(&batch.context(ResultsLost)?).try_for_each(&mut *receive)?;
            }
            anyhow::Ok(())
        };
        let mut work = std::pin::pin!(work);
        loop {
            context.check_cancelled()?;
            if let Ok(result) = tokio::time::timeout(Duration::from_millis(50), &mut work).await {
                return result;
            }
        }
    }

    fn plan(&self) -> Result<Arc<dyn ExecutionPlan>> {
        let mut plan: Arc<dyn ExecutionPlan> = Arc::new(Stage::new(self.buckets, Arc::default(), None));
        for round in 0..self.rounds {
            // More partitions than buckets, so that few buckets land in the same one.
            let by_bucket = Partitioning::Hash(vec![Arc::new(Column::new("bucket", 0))], 2 * self.buckets - 1);
            plan = Arc::new(Stage::new(
                round,
                self.order.clone(),
                Some(Arc::new(RepartitionExec::try_new(plan, by_bucket)?)),
            ));
        }
        Ok(plan)
    }
}

/// A round or, without an input, the start that wakes each bucket.
struct Stage {
    /// The round, or for the start the number of buckets.
    number: usize,
    order: Arc<[u8]>,
    input: Option<Arc<dyn ExecutionPlan>>,
    properties: Arc<PlanProperties>,
}

impl Stage {
    fn new(number: usize, order: Arc<[u8]>, input: Option<Arc<dyn ExecutionPlan>>) -> Self {
        let partitions = input.as_ref().map_or(1, |input| input.properties().output_partitioning().partition_count());
        let (equivalences, partitioning) =
            (EquivalenceProperties::new(SCHEMA.clone()), Partitioning::UnknownPartitioning(partitions));
        let properties =
            Arc::new(PlanProperties::new(equivalences, partitioning, EmissionType::Incremental, Boundedness::Bounded));
        Self { number, order, input, properties }
    }

    /// The engine blocks, so it gets a thread, with a channel at each end.
    fn run(
        &self,
        mut input: SendableRecordBatchStream,
    ) -> Result<impl futures::Stream<Item = Result<RecordBatch>> + use<>> {
        let (round, order, runtime) = (self.number, self.order.clone(), tokio::runtime::Handle::current());
        let (sender, mut receiver) = mpsc::channel(4);
        let work = move || {
            // What came before a broken input must not pass for all of it, nor its loss for a fault of the job.
            let broken = parking_lot::Mutex::new(None);
            let batches = std::iter::from_fn(|| {
                runtime.block_on(input.next())?.map_err(|error| *broken.lock() = Some(error)).ok()
            });
            let send = |parcel| {
                anyhow::ensure!(broken.lock().is_none(), "the input was lost");
                Ok(sender.blocking_send(batch(&[parcel]))?)
            };
            let task = || run_task(&order, round, batches.flat_map(|batch| parcels(&batch).collect::<Vec<_>>()), &send);
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(task))
                .unwrap_or_else(|_| Err("an executor crashed".into()));
            if let Some(error) = broken.into_inner().or(result.err().map(DataFusionError::Execution)) {
                sender.blocking_send(Err(error)).ok();
            }
        };
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work)?;
        Ok(stream::poll_fn(move |waker| receiver.poll_recv(waker)))
    }
}

impl ExecutionPlan for Stage {
    fn name(&self) -> &str {
        "SnoutStage"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.input.iter().collect()
    }

    /// A bucket's parcels must stay in one partition.
    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        self.input.iter().map(|_| false).collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(self.number, self.order.clone(), children.pop())))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let wake = |bucket| Parcel { round: 0, bucket, channel: WAKE, order: 0, payload: Vec::new() };
        let batches = match &self.input {
            Some(input) => self.run(input.execute(partition, context)?)?.boxed(),
            None => stream::iter([batch(&(0..self.number).map(wake).collect::<Vec<_>>())]).boxed(),
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(SCHEMA.clone(), batches)))
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SnoutStage {}", self.number)
    }
}

impl DisplayAs for Stage {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:?}")
    }
}

fn batch(parcels: &[Parcel]) -> Result<RecordBatch> {
    let numbers =
        |number: fn(&Parcel) -> u64| Arc::new(UInt64Array::from_iter_values(parcels.iter().map(number))) as ArrayRef;
    let columns = vec![
        numbers(|parcel| parcel.bucket as u64),
        numbers(|parcel| parcel.round as u64),
        numbers(|parcel| parcel.channel as u64),
        numbers(|parcel| parcel.order),
        Arc::new(LargeBinaryArray::from_iter_values(parcels.iter().map(|parcel| &parcel.payload))),
    ];
    Ok(RecordBatch::try_new(SCHEMA.clone(), columns)?)
}

fn parcels(batch: &RecordBatch) -> impl Iterator<Item = Parcel> {
    (0..batch.num_rows()).map(|row| {
        let [bucket, round, channel, order] =
            [0, 1, 2, 3].map(|column| batch.column(column).as_primitive::<UInt64Type>().value(row));
        let payload = batch.column(4).as_binary::<i64>().value(row).to_vec();
        Parcel { round: round as usize, bucket: bucket as usize, channel: channel as usize, order, payload }
    })
}

/// Writes our operator, and leaves the others to Ballista.
#[derive(Debug, Default)]
pub struct Codec(BallistaPhysicalExtensionCodec);

/// No message of Ballista's starts with a zero.
const MARK: &[u8] = b"\0snout";

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        match bytes.strip_prefix(MARK).and_then(<[u8]>::split_first_chunk) {
            Some((number, order)) => {
                Ok(Arc::new(Stage::new(u64::from_le_bytes(*number) as usize, order.into(), inputs.first().cloned())))
            }
            None => self.0.try_decode(bytes, inputs, context, converter),
        }
    }

    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(stage) = node.downcast_ref::<Stage>() else { return self.0.try_encode(node, bytes, converter) };
        bytes.extend([MARK, &(stage.number as u64).to_le_bytes(), &stage.order].concat());
        Ok(())
    }
}
