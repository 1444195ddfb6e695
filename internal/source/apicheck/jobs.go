package apicheck

import (
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/schedule"
)

func checkJob(job *batchv1.Job) field.ErrorList {
	return append(checkJobSpec(&job.Spec, specPath), unless(len(job.Name) <= 63 || ptr.Deref(job.Spec.ManualSelector, false),
		metadataPath.Child("name"), job.Name, "must be at most 63 characters, since it becomes a label of the pods")...)
}

func checkJobSpec(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	policy, policyPath := spec.Template.Spec.RestartPolicy, path.Child("template", "spec", "restartPolicy")
	indexed := ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
	return slices.Concat(checkTemplate(&spec.Template, path.Child("template")),
		notNegative(path.Child("parallelism"), spec.Parallelism),
		notNegative(path.Child("completions"), spec.Completions),
		notNegative(path.Child("backoffLimit"), spec.BackoffLimit),
		notNegative(path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds),
		notNegative(path.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished),
		oneOfIfSet(path.Child("completionMode"), spec.CompletionMode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion),
		requireIf(indexed && spec.Completions == nil && spec.Parallelism != nil, path.Child("completions"), "an Indexed Job needs it"),
		forbidIf(!indexed && spec.BackoffLimitPerIndex != nil, path.Child("backoffLimitPerIndex"), "it needs the completionMode Indexed"),
		requireIf(policy == "", policyPath, "a Job's pods need Never or OnFailure"),
		oneOf(policyPath, policy, corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure),
		forbidIf(spec.PodFailurePolicy != nil && policy == corev1.RestartPolicyOnFailure, policyPath, "it must be Never where there is a podFailurePolicy"))
}

func checkCronJob(job *batchv1.CronJob) field.ErrorList {
	spec, jobPath := &job.Spec, specPath.Child("jobTemplate", "spec")
	faults := slices.Concat(checkSchedule(spec.Schedule), checkJobSpec(&spec.JobTemplate.Spec, jobPath),
		unless(len(job.Name) <= 52, metadataPath.Child("name"), job.Name, "must be at most 52 characters, since its Jobs' names add 11"),
		forbidIf(spec.JobTemplate.Spec.Selector != nil, jobPath.Child("selector"), "each Job gets its own"),
		oneOf(specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent),
		notNegative(specPath.Child("startingDeadlineSeconds"), spec.StartingDeadlineSeconds),
		notNegative(specPath.Child("successfulJobsHistoryLimit"), spec.SuccessfulJobsHistoryLimit),
		notNegative(specPath.Child("failedJobsHistoryLimit"), spec.FailedJobsHistoryLimit))
	if zone := spec.TimeZone; zone != nil {
		_, err := schedule.Zone(*zone)
		faults = append(faults, unless(err == nil && *zone != "", specPath.Child("timeZone"), *zone, `must be an IANA time zone, such as "Europe/Paris" or "UTC"`)...)
	}
	return faults
}

func checkSchedule(text string) field.ErrorList {
	path := specPath.Child("schedule")
	// This comes first, as the parser panics on a zone with nothing after it.
	if strings.Contains(text, "TZ") {
		return field.ErrorList{field.Invalid(path, text, "must not name a time zone; use spec.timeZone")}
	}
	if _, err := cron.ParseStandard(text); err != nil {
		return field.ErrorList{field.Invalid(path, text, err.Error()+`; write minute, hour, day, month and weekday, such as "30 2 * * 1-5"`)}
	}
	return nil
}
