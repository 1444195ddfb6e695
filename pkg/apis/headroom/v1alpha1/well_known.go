package v1alpha1

// Names of objects that Headroom makes itself.
const (
	// UnassignedPool holds the nodes that nothing names a pool for. It is not
	// a valid label value, so no label can collide with it.
	UnassignedPool = "_unassigned"
	// DefaultRange is the IPAMRange for the cluster's own pod range.
	DefaultRange = "default"
)

// Labels that Headroom keeps on its own objects, for use in selectors.
const (
	// LabelDeclared is "true" on an object that a user has written.
	LabelDeclared = "headroom.dev/declared"
	// LabelPlatform on a NodePool repeats status.source.platform.
	LabelPlatform = "headroom.dev/platform"
	// LabelPool on an IPAMAllocation repeats status.pool, where that is a valid label value.
	LabelPool = "headroom.dev/pool"
	// LabelTargetKind on a ScaleIntent repeats status.targetRef.kind.
	LabelTargetKind = "headroom.dev/target-kind"
)

// LabelPoolType on a Node repeats its pool's spec.type.
const LabelPoolType = "headroom.dev/pool-type"

// ConditionRecordsReadable is False on an object for which Headroom has stored
// something that it cannot read. It is absent otherwise.
const ConditionRecordsReadable = "RecordsReadable"

// ConditionInputsRead is False on an object whose status lacks something because an
// input is forbidden or failing. Its message names the input. It is absent otherwise.
const ConditionInputsRead = "InputsRead"

// ConditionCloudReady says, on every NodePool and IPAMRange, whether the controllers that Headroom
// runs for a cloud can do their work. It is absent while none of them uses a cloud.
const ConditionCloudReady = "CloudReady"

// Condition types of a NodePool.
const (
	// ConditionSizeKnown is True when status.size holds both bounds.
	ConditionSizeKnown = "SizeKnown"
	// ConditionCapacityTypeKnown is True when every member says whether it is a spot node.
	ConditionCapacityTypeKnown = "CapacityTypeKnown"
	// ConditionAutoscaled is True when pool-autoscaler acts on the pool. It is absent while that is off.
	ConditionAutoscaled = "Autoscaled"
	// ConditionNodesUpdated is True when every member carries the pool's labels, annotations and taints.
	ConditionNodesUpdated = "NodesUpdated"
	// ConditionSelectorOverlap is True when another pool's selector matches a node that this pool's does.
	ConditionSelectorOverlap = "SelectorOverlap"
)

// Condition types of an IPAMAllocation and an IPAMRange.
const (
	// ConditionAllocated is True when the node has a usable pod range; otherwise it gives the remedy.
	ConditionAllocated = "Allocated"
	// ConditionRangeKnown is True when the cluster's pod range is known.
	ConditionRangeKnown = "RangeKnown"
	// ConditionBlocksAvailable is True when the range can serve another node.
	ConditionBlocksAvailable = "BlocksAvailable"
	// ConditionAllocating is True when Headroom hands out the range's blocks.
	ConditionAllocating = "Allocating"
)

// Condition types of a ScaleIntent.
const (
	// ConditionApplied is True when the HorizontalPodAutoscaler has the bounds that are asked for now.
	// It is absent when the workload has neither a declaration nor an annotation.
	ConditionApplied = "Applied"
	// ConditionMaxReplicasFit is True when status.fit.verdict is Fits or FitsWithGrowth.
	ConditionMaxReplicasFit = "MaxReplicasFit"
	// ConditionAnnotationsValid is False when one of the workload's annotations is broken, unknown or shadowed.
	ConditionAnnotationsValid = "AnnotationsValid"
	// ConditionConflict is True when more than one HorizontalPodAutoscaler claims the workload.
	ConditionConflict = "Conflict"
	// ConditionScalingActive repeats the HorizontalPodAutoscaler's condition of that name.
	ConditionScalingActive = "ScalingActive"
	// ConditionScalingLimited repeats the HorizontalPodAutoscaler's condition of that name.
	ConditionScalingLimited = "ScalingLimited"
)

// ComputedLabel reports whether Headroom keeps a label on its writable objects itself, so that it is no part of a declaration.
func ComputedLabel(key string) bool {
	return key == LabelDeclared || key == LabelPlatform || key == LabelTargetKind
}
