//! The system relations that list kinds of objects that do not exist here. Clients query them all the same.

use super::relation::Source::Empty;
use super::relation::{Relation, relation};

#[rustfmt::skip]
pub(super) const RELATIONS: &[Relation] = &[
    relation(2602, "pg_amop", Empty,
        "oid amopfamily amoplefttype amoprighttype:oid amopstrategy:int2 amoppurpose:char amopopr \
         amopmethod amopsortfamily:oid"),
    relation(2603, "pg_amproc", Empty,
        "oid amprocfamily amproclefttype amprocrighttype:oid amprocnum:int2 amproc:regproc"),
    relation(2607, "pg_conversion", Empty,
        "oid:oid conname:name connamespace conowner:oid conforencoding contoencoding:int4 conproc:regproc \
         condefault:bool"),
    relation(3466, "pg_event_trigger", Empty,
        "oid:oid evtname evtevent:name evtowner evtfoid:oid evtenabled:char evttags:_text"),
    relation(3079, "pg_extension", Empty,
        "oid:oid extname:name extowner extnamespace:oid extrelocatable:bool extversion:text extconfig:_oid \
         extcondition:_text"),
    relation(2328, "pg_foreign_data_wrapper", Empty,
        "oid:oid fdwname:name fdwowner fdwhandler fdwvalidator:oid fdwacl:_aclitem fdwoptions:_text"),
    relation(1417, "pg_foreign_server", Empty,
        "oid:oid srvname:name srvowner srvfdw:oid srvtype srvversion:text srvacl:_aclitem srvoptions:_text"),
    relation(3118, "pg_foreign_table", Empty, "ftrelid ftserver:oid ftoptions:_text"),
    relation(2611, "pg_inherits", Empty, "inhrelid inhparent:oid inhseqno:int4 inhdetachpending:bool"),
    relation(3394, "pg_init_privs", Empty,
        "objoid classoid:oid objsubid:int4 privtype:char initprivs:_aclitem"),
    relation(2613, "pg_largeobject", Empty, "loid:oid pageno:int4 data:bytea"),
    relation(2995, "pg_largeobject_metadata", Empty, "oid lomowner:oid lomacl:_aclitem"),
    relation(6243, "pg_parameter_acl", Empty, "oid:oid parname:text paracl:_aclitem"),
    relation(3350, "pg_partitioned_table", Empty,
        "partrelid:oid partstrat:char partnatts:int2 partdefid:oid partattrs:int2vector partclass \
         partcollation:oidvector partexprs:pg_node_tree"),
    relation(3256, "pg_policy", Empty,
        "oid:oid polname:name polrelid:oid polcmd:char polpermissive:bool polroles:_oid polqual \
         polwithcheck:pg_node_tree"),
    relation(6104, "pg_publication", Empty,
        "oid:oid pubname:name pubowner:oid puballtables pubinsert pubupdate pubdelete pubtruncate \
         pubviaroot:bool pubgencols:char"),
    relation(6237, "pg_publication_namespace", Empty, "oid pnpubid pnnspid:oid"),
    relation(6106, "pg_publication_rel", Empty,
        "oid prpubid prrelid:oid prqual:pg_node_tree prattrs:int2vector"),
    relation(3541, "pg_range", Empty,
        "rngtypid rngsubtype rngmultitypid rngcollation rngsubopc:oid rngcanonical rngsubdiff:regproc"),
    relation(6000, "pg_replication_origin", Empty, "roident:oid roname:text"),
    relation(3596, "pg_seclabel", Empty, "objoid classoid:oid objsubid:int4 provider label:text"),
    relation(3592, "pg_shseclabel", Empty, "objoid classoid:oid provider label:text"),
    relation(3381, "pg_statistic_ext", Empty,
        "oid stxrelid:oid stxname:name stxnamespace stxowner:oid stxkeys:int2vector stxstattarget:int2 \
         stxkind:_char stxexprs:pg_node_tree"),
    relation(6100, "pg_subscription", Empty,
        "oid subdbid:oid subskiplsn:pg_lsn subname:name subowner:oid subenabled subbinary:bool substream \
         subtwophasestate:char subdisableonerr subpasswordrequired subrunasowner subfailover:bool \
         subconninfo:text subslotname:name subsynccommit:text subpublications:_text suborigin:text"),
    relation(6102, "pg_subscription_rel", Empty, "srsubid srrelid:oid srsubstate:char srsublsn:pg_lsn"),
    relation(3576, "pg_transform", Empty, "oid trftype trflang:oid trffromsql trftosql:regproc"),
    relation(2620, "pg_trigger", Empty,
        "oid tgrelid tgparentid:oid tgname:name tgfoid:oid tgtype:int2 tgenabled:char tgisinternal:bool \
         tgconstrrelid tgconstrindid tgconstraint:oid tgdeferrable tginitdeferred:bool tgnargs:int2 \
         tgattr:int2vector tgargs:bytea tgqual:pg_node_tree tgoldtable tgnewtable:name"),
    relation(3602, "pg_ts_config", Empty, "oid:oid cfgname:name cfgnamespace cfgowner cfgparser:oid"),
    relation(3603, "pg_ts_config_map", Empty, "mapcfg:oid maptokentype mapseqno:int4 mapdict:oid"),
    relation(3600, "pg_ts_dict", Empty,
        "oid:oid dictname:name dictnamespace dictowner dicttemplate:oid dictinitoption:text"),
    relation(3601, "pg_ts_parser", Empty,
        "oid:oid prsname:name prsnamespace:oid prsstart prstoken prsend prsheadline prslextype:regproc"),
    relation(3764, "pg_ts_template", Empty,
        "oid:oid tmplname:name tmplnamespace:oid tmplinit tmpllexize:regproc"),
    relation(1418, "pg_user_mapping", Empty, "oid umuser umserver:oid umoptions:_text"),
    relation(12_100, "pg_available_extension_versions", Empty,
        "name:name version:text installed superuser trusted relocatable:bool schema:name requires:_name \
         comment:text"),
    relation(12_101, "pg_available_extensions", Empty,
        "name:name default_version installed_version comment:text"),
    relation(12_103, "pg_matviews", Empty,
        "schemaname matviewname matviewowner tablespace:name hasindexes ispopulated:bool definition:text"),
    relation(12_104, "pg_policies", Empty,
        "schemaname tablename policyname:name permissive:text roles:_name cmd qual with_check:text"),
    relation(12_105, "pg_publication_tables", Empty,
        "pubname schemaname tablename:name attnames:_name rowfilter:text"),
    relation(12_106, "pg_rules", Empty, "schemaname tablename rulename:name definition:text"),
    relation(12_107, "pg_seclabels", Empty,
        "objoid classoid:oid objsubid:int4 objtype:text objnamespace:oid objname provider label:text"),
    relation(12_108, "pg_user_mappings", Empty,
        "umid srvid:oid srvname:name umuser:oid usename:name umoptions:_text"),
    relation(13_100, "domains", Empty,
        "domain_catalog domain_schema domain_name:name data_type:varchar character_maximum_length \
         character_octet_length:int4 character_set_catalog character_set_schema character_set_name \
         collation_catalog collation_schema collation_name:name numeric_precision numeric_precision_radix \
         numeric_scale datetime_precision:int4 interval_type:varchar interval_precision:int4 \
         domain_default:varchar udt_catalog udt_schema udt_name scope_catalog scope_schema scope_name:name \
         maximum_cardinality:int4 dtd_identifier:name"),
    relation(13_101, "parameters", Empty,
        "specific_catalog specific_schema specific_name:name ordinal_position:int4 parameter_mode \
         is_result as_locator:varchar parameter_name:name data_type:varchar udt_catalog udt_schema \
         udt_name:name parameter_default:varchar"),
    relation(13_102, "routines", Empty,
        "specific_catalog specific_schema specific_name routine_catalog routine_schema routine_name:name \
         routine_type data_type:varchar type_udt_catalog type_udt_schema type_udt_name:name routine_body \
         routine_definition external_name external_language parameter_style is_deterministic \
         sql_data_access is_null_call security_type:varchar"),
    relation(13_103, "triggers", Empty,
        "trigger_catalog trigger_schema trigger_name:name event_manipulation:varchar event_object_catalog \
         event_object_schema event_object_table:name action_order:int4 action_condition action_statement \
         action_orientation action_timing:varchar action_reference_old_table action_reference_new_table \
         action_reference_old_row action_reference_new_row:name created:timestamptz"),
];
