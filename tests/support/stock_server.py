"""The ops that an export may hold, so that it runs on the stock TF Serving.

The C++ loader in TensorFlow's wheel cannot show whether an op's data files are in the server. In
version 2.20.0 they are not: its build replaces ICU with one that has only stub data. So read an
op's kernel before adding it here, and say what it needs at run time.

- Ops outside core TensorFlow: none.
- UnicodeDecode and UnicodeTranscode open an ICU converter. The name
  "UTF-8" gives one that is compiled in (ucnv_bld.cpp); other names are looked up in a data file.
- UnicodeEncode uses only ICU's string class.
- The regular expressions use RE2, whose tables are compiled in.
- ResourceGather is left out for speed: after one, each plain read would copy the whole table.
"""

OPS = frozenset(
    """
    Add AddV2 All Any AssignVariableOp BroadcastTo Cast ConcatV2 Const Cumsum DecodePaddedRaw
    DenseBincount DisableCopyOnRead DivNoNan EnsureShape Equal ExpandDims Fill FloorDiv FloorMod
    GatherNd GatherV2 Greater GreaterEqual Identity If IsFinite Less LessEqual LogicalAnd
    LogicalNot LogicalOr LookupTableExportV2 LookupTableFindV2 LookupTableImportV2 LowerBound
    MatMul Max Maximum MergeV2Checkpoints Minimum Mul MutableHashTableV2 Neg NoOp NotEqual Pack
    Pad PadV2 PartitionedCall Placeholder Pow Prod RaggedRange RaggedTensorToTensor Range
    ReadVariableOp Reshape RestoreV2 SaveV2 Select SelectV2 Shape ShardedFilename Size
    SparseSegmentMeanWithNumSegments SparseSegmentSumWithNumSegments SparseTensorDenseMatMul
    Split Sqrt Squeeze
    StatefulPartitionedCall StatelessWhile StaticRegexFullMatch StaticRegexReplace StridedSlice
    StringJoin StringLength StringSplitV2 Sub Substr Sum TensorScatterAdd TensorScatterMax
    TensorScatterUpdate Tile TopKV2 Transpose UnicodeDecode UnicodeEncode UnicodeTranscode Unique
    Unpack UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UpperBound VarHandleOp Where
    While ZerosLike
    """.split()  # noqa: SIM905
)
