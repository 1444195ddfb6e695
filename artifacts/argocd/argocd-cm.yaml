# Settings for Argo CD, as a patch for its ConfigMap:
#
#   kubectl patch configmap argocd-cm -n argocd --patch-file artifacts/argocd/argocd-cm.yaml
#
# Each Application that holds an HPA or a ScaledObject also needs the sync option RespectIgnoreDifferences=true.
data:
  # Headroom owns a bound only while it overrides it, so at all other times a change in Git is a difference as usual.
  resource.customizations.ignoreDifferences.autoscaling_HorizontalPodAutoscaler: |
    managedFieldsManagers: [headroom]
  resource.customizations.ignoreDifferences.keda.sh_ScaledObject: |
    managedFieldsManagers: [headroom]

  # Headroom works out a status along with each write, so none of these has to compare generations.
  resource.customizations.health.headroom.dev_NodePool: |
    local conditions = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do conditions[c.type] = c end
    local records, updated = conditions.RecordsReadable, conditions.NodesUpdated
    if records and records.status == "False" then return {status = "Degraded", message = records.message} end
    if not updated then return {status = "Healthy", message = "the pool sets nothing on its nodes"} end
    if updated.status == "True" then return {status = "Healthy", message = updated.message} end
    if updated.reason == "RollingOut" then return {status = "Progressing", message = updated.message} end
    return {status = "Degraded", message = updated.message}

  resource.customizations.health.headroom.dev_IPAMRange: |
    local status, conditions = obj.status or {}, {}
    for _, c in ipairs(status.conditions or {}) do conditions[c.type] = c end
    for _, kind in ipairs({"RecordsReadable", "RangeKnown"}) do
      local c = conditions[kind]
      if c and c.status == "False" then return {status = "Degraded", message = c.message} end
    end
    local allocating, blocks = conditions.Allocating, conditions.BlocksAvailable
    if not allocating or not blocks then return {status = "Progressing", message = "waiting for Headroom"} end
    -- The default range may well be another allocator's.
    if allocating.status == "False" and obj.metadata.name ~= "default" then return {status = "Degraded", message = allocating.message} end
    -- A range that is used up is no fault while others serve the new nodes.
    if blocks.status == "False" and ((status.nodes or {}).pending or 0) > 0 then return {status = "Degraded", message = blocks.message} end
    return {status = "Healthy", message = blocks.message}

  resource.customizations.health.headroom.dev_StaticPodSet: |
    local conditions = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do conditions[c.type] = c end
    local records, upgraded = conditions.RecordsReadable, conditions.Upgraded
    if records and records.status == "False" then return {status = "Degraded", message = records.message} end
    if not upgraded then return {status = "Progressing", message = "waiting for Headroom"} end
    -- A site that is offline must not hold up a sync.
    local health = {Upgraded = "Healthy", NodesOffline = "Healthy", AwaitingApproval = "Suspended", RollingOut = "Progressing", Pending = "Progressing"}
    return {status = health[upgraded.reason] or "Degraded", message = upgraded.message}

  resource.customizations.health.headroom.dev_ScaleIntent: |
    local conditions = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do conditions[c.type] = c end
    local records, applied, fit = conditions.RecordsReadable, conditions.Applied, conditions.MaxReplicasFit
    if records and records.status == "False" then return {status = "Degraded", message = records.message} end
    if not applied then return {status = "Healthy", message = "no bounds are asked for"} end
    if applied.reason == "Pending" or applied.reason == "Restoring" then return {status = "Progressing", message = applied.message} end
    -- An intent that has expired can stay in Git, and one that is superseded waits its turn.
    if applied.reason == "Expired" or applied.reason == "Superseded" then return {status = "Healthy", message = applied.message} end
    if applied.status ~= "True" then return {status = "Degraded", message = applied.message} end
    if fit and fit.status == "False" then return {status = "Healthy", message = applied.message .. "; " .. fit.message} end
    return {status = "Healthy", message = applied.message}

  resource.customizations.health.headroom.dev_ScaleEvent: |
    local conditions = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do conditions[c.type] = c end
    local records, applied, fits = conditions.RecordsReadable, conditions.Applied, conditions.Fits
    if records and records.status == "False" then return {status = "Degraded", message = records.message} end
    if not applied then return {status = "Progressing", message = "waiting for Headroom"} end
    if applied.reason == "Pending" or applied.reason == "Restoring" then return {status = "Progressing", message = applied.message} end
    if applied.status ~= "True" then return {status = "Degraded", message = applied.message} end
    if not fits then return {status = "Healthy", message = applied.message} end
    if fits.status == "False" then return {status = "Degraded", message = fits.message} end
    if fits.reason == "Pending" then return {status = "Progressing", message = fits.message} end
    return {status = "Healthy", message = applied.message .. "; " .. fits.message}

  resource.customizations.health.headroom.dev_PoolSet: |
    local conditions = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do conditions[c.type] = c end
    local records, ready, fits = conditions.RecordsReadable, conditions.Ready, conditions.Fits
    if records and records.status == "False" then return {status = "Degraded", message = records.message} end
    if not ready then return {status = "Progressing", message = "waiting for Headroom"} end
    if ready.status == "True" then return {status = "Healthy", message = ready.message} end
    if ready.reason ~= "Pending" and ready.reason ~= "RollingOut" then return {status = "Degraded", message = ready.message} end
    if fits and fits.status == "False" then return {status = "Degraded", message = fits.message} end
    return {status = "Progressing", message = ready.message}
